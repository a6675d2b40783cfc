// What the page shows is kept in the address's fragment, so that Back, reloading and new tabs work.

/** Keys: token, ref, skip (larger tiles left out), raw, edit, tab, q. */
export const place = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export function address(changes) {
  const kept = Object.entries({ ...place(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(kept)}`;
}

/** The changes that open a ref. */
export const opening = (ref, more) => ({ ref, skip: null, raw: null, edit: null, ...more });

export function go(changes) {
  location.hash = address(changes);
}

/** Asks the server. What it throws has a message and a hint. */
export async function ask(question) {
  const response = await fetch("api", {
    method: "POST",
    headers: { Authorization: `Bearer ${place().token}`, "Content-Type": "application/json" },
    body: JSON.stringify(question),
  }).catch(() => {
    throw { message: "The server does not answer", hint: "run `sectio view` again" };
  });
  if (response.ok) return response.json();
  if (response.status === 401) {
    throw { message: "This address lacks the server's token", hint: "open the one that `sectio view` printed" };
  }
  const { error } = await response.json().catch(() => ({}));
  throw error ?? { message: `The server answered ${response.status}` };
}
