// A tool's reply, character for character, with the refs in it made links.

import { element, fill, refLink } from "./elements.js";

/** A row starts with its ref, or with the end of it where the rows above give the rest. */
function linkRows(text, refs, selector) {
  let next = 0;
  return text.split(/(?<=\n)/).map((line) => {
    const [, indent, head, rest] = line.match(/^( *)(\S.*?)( {2}.*)$/s) ?? [];
    if (!head || !refs[next]?.endsWith(head)) return line;
    return element(selector, indent, refLink(refs[next++], head), element("span.muted", rest));
  });
}

function linkOmitted(line, refs) {
  const named = refs.map((ref) => [line.indexOf(` ${ref} (`) + 1, ref]).filter(([at]) => at);
  let end = 0;
  const pieces = named.map(([at, ref]) => {
    const before = line.slice(end, at);
    end = at + ref.length;
    return [before, refLink(ref)];
  });
  return element("span.muted", pieces, line.slice(end));
}

export function drawReply(pane, { text, tokens, budget, data }) {
  const refs = (rows) => (rows ?? []).map((row) => row.ref);
  const rows = data.entries
    ? linkRows(text, [data.ref, ...refs(data.entries)], "span.entry")
    : linkRows(text, refs(data.hits ?? data.parts), "span.entry.spaced");
  const isRest = (row) => typeof row === "string" && row.startsWith("… ");
  fill(pane.body, element("pre.reply", rows.map((row) => (isRest(row) ? linkOmitted(row, refs(data.omitted)) : row))));
  const meter = Object.assign(element("meter"), { max: budget, value: tokens, ariaLabel: "Budget used" });
  fill(pane.facts, meter, `${tokens.toLocaleString("en")} of ${budget.toLocaleString("en")} tokens`);
}
