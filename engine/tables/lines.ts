export const MAX_ROW_CHARACTERS = 16 * 2 ** 20;
export const LINE_TOO_LONG = "a line is longer than the limit of 16 MiB. End each row with a newline.";

/** Returns a function that takes text in pieces and gives the lines that each piece completes. */
export function lineSplitter(): (text: string) => string[] {
  let unfinished = "";
  return (text) => {
    const lines = text.split("\n");
    lines[0] = unfinished + lines[0];
    if (lines[0].length > MAX_ROW_CHARACTERS) throw new Error(LINE_TOO_LONG);
    unfinished = lines.pop() ?? "";
    return lines;
  };
}
