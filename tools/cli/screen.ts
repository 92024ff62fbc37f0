// A document on stdout, fitted to the terminal.
import type { Document } from "../../reports/render/document.ts";
import { type Screen, toTerminal } from "../../reports/render/terminal.ts";
import { endBar } from "./progress.ts";

const PIPED_COLUMNS = 100;

/** Node's `hasColors` honours NO_COLOR and TERM=dumb. */
export function screen(): Screen {
  const { stdout, env } = process;
  return {
    columns: Number(env.COLUMNS) || stdout.columns || PIPED_COLUMNS,
    colour: stdout.isTTY === true && stdout.hasColors(),
  };
}

export function print(document: Document): void {
  endBar();
  process.stdout.write(toTerminal(document, screen()));
}
