// Users' text, made safe for a terminal and cut into lines.
import { stripVTControlCharacters } from "node:util";
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";

/** Text that cannot move a terminal's cursor or change its colours. Line breaks stay. */
export function printable(text: string): string {
  return /\p{Cc}/u.test(text) ? stripVTControlCharacters(text).replace(/[^\P{Cc}\n]/gu, " ") : text;
}

/** GitHub's runner takes a line of a log that opens with "::", or that holds "##[", for a command. */
export function withoutCommands(lines: string): string {
  return lines.replace(/^(\s*):(?=:)/gm, "$1: ").replaceAll("##[", "# #[");
}

export function oneLine(text: string): string {
  return printable(text).replaceAll("\n", " ");
}

/** Weir's own signs are one column wide. The library would load Unicode's tables for them, which takes 25 ms. */
export const columnsOf = (text: string): number => stringWidth(text.replace(/[–µ×±…]/g, "-"));

/** Lines of at most `width` columns. A longer word stays whole, since it may be a path or an address to copy. */
export function wrapped(text: string, width: number): string[] {
  return text.split("\n").flatMap((line) => (columnsOf(line) <= width ? line : wrapAnsi(line, width).split("\n")));
}
