/** One way to run a race's pipeline. */
export interface Contender {
  /** Returns the checksum of all the rows. */
  run(): Promise<number | null> | number;
  stop?(): unknown;
}
