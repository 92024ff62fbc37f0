// When a target has had its time: it is silent, has stopped reading, or floods Weir with results that show no work.
import { nowUs } from "../../runtime/clock.ts";
import type { Link } from "./link.ts";

/** So many results with nothing new among them are a flood, and no heartbeat. */
const FLOOD_ROWS = 1000;
/** How long a silent target gets to show that it only held its output back. */
const LAST_CHANCE_MS = 1000;

const timeoutOf = ({ plan }: Link): string => `for ${plan.timeoutMs / 1000} s`;

/** What it gave in place of answers, if anything. */
export function floodOf(link: Link): string | undefined {
  if (link.repeats >= FLOOD_ROWS)
    return `it flooded Weir with ${link.repeats} results that only repeat earlier ones. Look for a loop in it, or for an output that feeds its own input`;
  if (link.leftovers.rows > 0 && link.leftovers.heardUs > link.heardUs)
    return `in place of answers it gave ${link.leftovers.rows} results whose weir_due_us is older than this trial. Hand that field on unchanged. If they are an earlier backlog, let it drain or raise --timeout`;
  return undefined;
}

/** Fails a target that owes an answer. Closing its input tells one that buffers from one that is dead. */
export async function failUnanswered(link: Link): Promise<void> {
  const { ledger, state } = link;
  if (link.input !== "open") return;
  const flood = floodOf(link);
  if (flood !== undefined) return link.fail(flood);
  const before = ledger.total.received;
  await link.endInput(LAST_CHANCE_MS);
  const answered = ledger.total.received > before;
  state.answeredOnClose = answered && state.failure === null;
  link.fail(
    answered
      ? `it buffers its output: it gave nothing ${timeoutOf(link)}, and answered once its input was closed. Make it flush each row`
      : `it ${before === 0 ? "never answered" : "stopped answering"} ${timeoutOf(link)}. If it is only slow, raise --timeout`,
  );
}

export class Patience {
  readonly #link: Link;
  #owedSinceUs = 0;

  constructor(link: Link) {
    this.#link = link;
  }

  /** Call this a few times a second. */
  check(measuring: boolean): void {
    const link = this.#link;
    if (link.interrupted) link.driver.interrupt();
    // Each of its rows has a timeout of its own, or is awaited at the end.
    if (link.target.replies) return;
    const flood = link.repeats >= FLOOD_ROWS && link.overdue(0) ? floodOf(link) : undefined;
    if (flood !== undefined) link.fail(flood);
    this.#checkReading();
    if (measuring && link.owesAll) this.#checkAnswering();
  }

  #checkReading(): void {
    const link = this.#link;
    const { paced, giveUpMs, timeoutMs } = link.plan;
    const { blockedSinceUs } = link.driver;
    if (blockedSinceUs === undefined) return;
    if (link.overdue(blockedSinceUs))
      link.fail(
        floodOf(link) ?? `it stopped reading its input ${timeoutOf(link)}. If it is only slow, raise --timeout`,
      );
    // A trickle of answers would keep the driver waiting on one batch, long after the offer should be given up.
    if (paced && nowUs() - blockedSinceUs > (giveUpMs + timeoutMs) * 1000) link.driver.interrupt();
  }

  #checkAnswering(): void {
    const link = this.#link;
    if (link.driver.lastSentUs <= link.heardUs || link.owedRows <= 1) return;
    if (this.#owedSinceUs <= link.heardUs) this.#owedSinceUs = nowUs();
    if (link.overdue(this.#owedSinceUs)) void failUnanswered(link);
  }
}
