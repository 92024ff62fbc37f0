// A document on stdout, fitted to the terminal.
import type { Document } from "../../reports/render/document.ts";
import { type Screen, toTerminal } from "../../reports/render/terminal.ts";
import { endBar } from "./progress.ts";

const PIPED_COLUMNS = 100;

/** Node's `hasColors` honours NO_COLOR and TERM=dumb. */
function screenOf({ isTTY, columns }: NodeJS.WriteStream): Screen {
  return {
    columns: Number(process.env.COLUMNS) || columns || PIPED_COLUMNS,
    colour: isTTY === true && process.stdout.hasColors(),
  };
}

export function print(document: Document): void {
  endBar();
  process.stdout.write(toTerminal(document, screenOf(process.stdout)));
}
