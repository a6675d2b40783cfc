type Props = {
  name: string;
};

export const View = <T,>({ name }: Props) => (
  <p>function notAFunction() {name}</p>
);

const Row = memo(function Row() {
  return <View name="}" />;
});

export default function () {
  return null;
}
