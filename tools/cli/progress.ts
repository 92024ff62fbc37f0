// Long work says what it is doing on stderr, so that stdout holds only the result. A terminal also gets a bar.
import { printable, withoutCommands } from "../../reports/render/plain_text.ts";

const CLEAR_LINE = "\r\x1b[2K";
const REDRAW_MS = 1000;
const BAR_CELLS = 24;

/** Work in steps of about equal length. */
export interface Work {
  steps: number;
  done: number;
  /** What one step is taken to last until the first has ended. */
  guessMs: number;
  /** Both are counted from the start of the work. */
  lastStepEndMs: number;
  elapsedMs: number;
}

function roughly(ms: number): string {
  const seconds = Math.ceil(ms / 1000);
  return seconds < 90 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
}

export function barText({ steps, done, guessMs, lastStepEndMs, elapsedMs }: Work): string {
  const stepMs = done === 0 ? guessMs : lastStepEndMs / done;
  // A step that runs over does not make the later ones shorter.
  const leftMs = Math.max(0, stepMs - (elapsedMs - lastStepEndMs)) + stepMs * (steps - done - 1);
  const filled = Math.min(BAR_CELLS - 1, Math.floor((BAR_CELLS * elapsedMs) / (elapsedMs + leftMs || 1)));
  const left = leftMs > 0 ? `about ${roughly(leftMs)} left` : "longer than expected";
  return `${"█".repeat(filled).padEnd(BAR_CELLS, "░")} ${left}`;
}

let bar: { work: Work; what: string; fromMs: number; timer: NodeJS.Timeout } | undefined;

function draw(): void {
  if (bar === undefined) return;
  const text = `${barText({ ...bar.work, elapsedMs: performance.now() - bar.fromMs })}${bar.what}`;
  // A line that wraps could not be cleared.
  process.stderr.write(CLEAR_LINE + text.slice(0, (process.stderr.columns || Number.POSITIVE_INFINITY) - 1));
}

export function endBar(): void {
  if (bar === undefined) return;
  clearInterval(bar.timer);
  bar = undefined;
  process.stderr.write(CLEAR_LINE);
}

/** `part` names what the time is left of, where that is not the whole run. */
export function startBar(steps: number, guessMs: number, part?: string): void {
  endBar();
  if (!process.stderr.isTTY || process.env.TERM === "dumb" || steps === 0) return;
  bar = {
    work: { steps, done: 0, guessMs, lastStepEndMs: 0, elapsedMs: 0 },
    what: part === undefined ? "" : ` of ${part}`,
    fromMs: performance.now(),
    timer: setInterval(draw, REDRAW_MS).unref(),
  };
  draw();
}

export function endStep(): void {
  if (bar === undefined) return;
  bar.work.lastStepEndMs = performance.now() - bar.fromMs;
  if (++bar.work.done === bar.work.steps) endBar();
}

export function progress(line: string): void {
  process.stderr.write(`${bar ? CLEAR_LINE : ""}${withoutCommands(printable(line))}\n`);
  draw();
}
