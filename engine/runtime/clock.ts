// performance.now() starts anew in each thread and process; this puts it on the machine's monotonic clock.
const originUs = (() => {
  performance.now();
  return Number(process.hrtime.bigint() / 1000n) - performance.now() * 1000;
})();

/** Microseconds on a monotonic clock that all threads and processes of this machine share. */
export function nowUs(): number {
  return originUs + performance.now() * 1000;
}
