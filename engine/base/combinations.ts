/** Every way to give each name one of its values. The last name varies fastest. */
export function combinations<Value>(lists: [name: string, values: readonly Value[]][]): Record<string, Value>[] {
  let all: Record<string, Value>[] = [{}];
  for (const [name, values] of lists) {
    all = all.flatMap((others) => values.map((value) => ({ ...others, [name]: value })));
  }
  return all;
}
