/** How a step of a tool hears of an interrupt, and says what it is doing. */
export interface Caller {
  signal: AbortSignal;
  progress(line: string): void;
}

/** A caller of long work, which shows how far that is and keeps its files as they come. */
export interface RunCaller extends Caller {
  /** `part` names what the time is left of, where that is not the whole run. */
  startBar(steps: number, guessMs: number, part?: string): void;
  endStep(): void;
  /** Neither of these fails the run. */
  keepJson(path: string, value: unknown): Promise<void>;
  keepText(path: string, content: string): Promise<void>;
}
