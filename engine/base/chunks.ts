/** The items in order, cut so that no chunk's sizes add up to more than `most`. A larger item is a chunk by itself. */
export function chunksOf<Item>(items: Item[], sizeOf: (item: Item) => number, most: number): Item[][] {
  const chunks: Item[][] = [];
  let total = Number.POSITIVE_INFINITY;
  for (const item of items) {
    const size = sizeOf(item);
    if (total + size > most) {
      chunks.push([]);
      total = 0;
    }
    chunks[chunks.length - 1].push(item);
    total += size;
  }
  return chunks;
}
