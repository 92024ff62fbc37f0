const MAX_DEPTH = 6;
export const MAP_ENTRY_BYTES = 40;

/** Roughly the heap that a value holds. A long array is judged by its ends, so that the cost does not grow with it. */
export function bytesOf(value: unknown, depth = 0): number {
  if (typeof value === "string") return 24 + value.length;
  if (typeof value !== "object" || value === null || depth > MAX_DEPTH) return 8;
  const parts: unknown[] = Array.isArray(value) ? value : Object.values(value);
  if (parts === value && parts.length > 16)
    return 32 + (parts.length * (bytesOf(parts[0], depth + 1) + bytesOf(parts.at(-1), depth + 1))) / 2;
  return parts.reduce((bytes: number, part) => bytes + bytesOf(part, depth + 1), 32);
}
