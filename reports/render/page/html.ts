export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

/** A share of 1 as a length in CSS or SVG. */
export function percent(share: number): string {
  return `${(100 * share).toFixed(2)}%`;
}
