// A t-test that may be looked at after every pair. An ordinary one, looked at again and again, raises several times
// its stated share of false alarms. This one uses the Bayes factor for "the mean is not zero", with a normal prior
// on the mean in standard deviations. When the mean is zero, that factor ever reaches 1 / alpha with a chance of
// at most alpha (Ville's inequality), whatever the variance.

import { type Interval, mean, variance } from "./estimate.ts";
import { MIN_PAIRS, PRIOR_SCALE } from "./thresholds.ts";

/** The p-value for a mean of zero, valid whenever the caller chose to stop. */
export function sequentialP(values: readonly number[]): number {
  const count = values.length;
  const centre = mean(values);
  if (count < MIN_PAIRS || centre === 0) return 1;
  const widening = 1 + count * PRIOR_SCALE ** 2;
  const noise = (count - 1) * variance(values);
  const signal = count * centre ** 2;
  return Math.min(1, Math.sqrt(widening) * ((noise + signal / widening) / (noise + signal)) ** (count / 2));
}

/** The means that `sequentialP` would not reject at `alpha`. Unbounded while there are too few values. */
export function sequentialInterval(values: readonly number[], alpha: number, priorScale = PRIOR_SCALE): Interval {
  const count = values.length;
  const widening = 1 + count * priorScale ** 2;
  const bound = (Math.sqrt(widening) / alpha) ** (2 / count);
  if (count < MIN_PAIRS || bound >= widening) return [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  const centre = mean(values);
  const reach = Math.sqrt((((bound - 1) / (1 - bound / widening)) * (count - 1) * variance(values)) / count);
  return [centre - reach, centre + reach];
}
