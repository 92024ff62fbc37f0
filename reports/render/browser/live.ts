// A served page follows its monitor, can be paused, and keeps its last state when the monitor ends.
import { formatDurationMs, formatMoment } from "../numbers.ts";
import { replaceContent } from "./blocks.ts";

/** An update may be this long on its way. */
const UPDATE_MS = 3000;

export function follow(main: Element, path: string): void {
  const status = document.createElement("span");
  const pause = document.createElement("button");
  const bar = Object.assign(document.createElement("div"), { className: "live" });
  bar.append(status, pause);
  main.before(bar);

  let state: "live" | "away" | "ended" = "live";
  let paused = false;
  let waiting: { html: string; timeMs: number } | undefined;
  /** When the data that is shown came. */
  let shownMs = Date.now();
  let staleAfterMs = UPDATE_MS;
  let isHeld = false;

  function show(): void {
    if (waiting && !paused) {
      isHeld = !replaceContent(main, waiting.html);
      if (!isHeld) shownMs = waiting.timeMs;
      waiting = undefined;
    }
    const time = `${formatMoment(shownMs).slice(11)} UTC`;
    const ageMs = Date.now() - shownMs;
    const age = `${formatDurationMs(1000 * Math.round(ageMs / 1000))} old, from ${time}`;
    const late = isHeld ? `Selected text holds a part still. That is ${age}.` : `The data is ${age}.`;
    const texts = {
      live: isHeld || ageMs > staleAfterMs ? late : `Live, at ${time}.`,
      away: `The monitor does not answer. This is its last state, from ${time}.`,
      ended: `The monitor has ended. This is its last state, from ${time}.`,
    };
    status.textContent = paused ? `Paused at ${time}.` : texts[state];
    const action = paused ? "Resume" : "Pause";
    if (pause.textContent !== action) pause.textContent = action;
    pause.hidden = state === "ended" && !paused;
  }

  const events = new EventSource(path);
  events.onmessage = ({ data }) => {
    const { html, last, ageMs = 0, staleMs = 0 } = JSON.parse(data);
    waiting = { html, timeMs: Date.now() - ageMs };
    staleAfterMs = staleMs + UPDATE_MS;
    state = last ? "ended" : "live";
    if (last) events.close();
    show();
  };
  events.onerror = () => {
    state = "away";
    show();
  };
  pause.onclick = () => {
    paused = !paused;
    show();
  };
  show();
  setInterval(show, 1000);
}
