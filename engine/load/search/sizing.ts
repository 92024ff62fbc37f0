// Capacity against one parameter, and the least value of it that sustains a need. The curve proposes, and trials decide.
import type { Bracket, Scaling, Sizing } from "../../formats/capacity.ts";
import { type Curve, fitCurve, peakRate, rateAt, workersFor } from "../../stats/contention.ts";

/** No value is tried beyond this many times the largest that the user named. */
const REACH = 4;
/** After so many trials next to the curve's guess, the range that is left is halved. */
const NEAR_TRIALS = 3;
const SUSPECT_SHARE = 0.8;

export interface SizingSearch {
  parameter: string;
  need: number;
  brackets: Bracket[];
  /** The trials at the need so far. */
  tried: { value: number; keeps_up: boolean }[];
}

const valueIn = (bracket: Bracket, parameter: string): number => Number(bracket.params[parameter]);

/** A bracket that is open above, or unfinished, gives only a rate that the capacity is no less than. */
function curveOf(brackets: Bracket[], parameter: string): Curve | undefined {
  return fitCurve(
    brackets.flatMap((bracket) => {
      const { sustainable_rows_per_second: low, unsustainable_rows_per_second: high, failure } = bracket;
      return low && high && !failure ? [{ workers: valueIn(bracket, parameter), rate: Math.sqrt(low * high) }] : [];
    }),
  );
}

/**
 * A busy host can only lower a bracket. One that lies far below the curve of the others may be such, so nothing is
 * concluded from it, and trials decide.
 */
function suspectAmong(brackets: Bracket[], parameter: string): Bracket | undefined {
  const shares = brackets.map((bracket) => {
    const curve = curveOf(
      brackets.filter((other) => other !== bracket),
      parameter,
    );
    const high = bracket.unsustainable_rows_per_second;
    return curve && high ? high / rateAt(curve, valueIn(bracket, parameter)) : 1;
  });
  const least = Math.min(...shares);
  return least < SUSPECT_SHARE ? brackets[shares.indexOf(least)] : undefined;
}

function trusted(search: SizingSearch): SizingSearch {
  const suspect = suspectAmong(search.brackets, search.parameter);
  const doubted = (bracket: Bracket): Bracket =>
    bracket === suspect ? { ...bracket, unsustainable_rows_per_second: null } : bracket;
  return { ...search, brackets: search.brackets.map(doubted) };
}

export function scalingOf(brackets: Bracket[], parameter: string): Scaling {
  const measured = brackets
    .map((bracket) => ({ value: valueIn(bracket, parameter), rate: bracket.sustainable_rows_per_second }))
    .sort((a, b) => a.value - b.value);
  const least = measured.find(({ rate }) => rate !== null);
  const suspect = suspectAmong(brackets, parameter);
  const isOverruled = suspect !== undefined && valueIn(suspect, parameter) < measured[measured.length - 1].value;
  const curve = curveOf(
    brackets.filter((bracket) => !isOverruled || bracket !== suspect),
    parameter,
  );
  return {
    parameter,
    points: measured.map(({ value, rate }) => ({
      value,
      sustainable_rows_per_second: rate,
      efficiency: rate && least?.rate ? rate / value / (least.rate / least.value) : null,
    })),
    curve: curve
      ? { single_rows_per_second: curve.single, contention: curve.contention, crosstalk: curve.crosstalk }
      : null,
  };
}

/** The value that is sought lies above `short`, and at or below `enough`. Only `confirmed` has passed a trial at the need. */
function rangeOf({ parameter, need, brackets, tried }: SizingSearch): {
  short: number;
  enough?: number;
  confirmed: boolean;
} {
  const failed = tried.filter(({ keeps_up }) => !keeps_up).map(({ value }) => value);
  const passed = tried.filter(({ keeps_up }) => keeps_up).map(({ value }) => value);
  const valuesOf = (holds: (bracket: Bracket) => boolean): number[] =>
    brackets.filter(holds).map((bracket) => valueIn(bracket, parameter));
  const sustaining = valuesOf((bracket) => (bracket.sustainable_rows_per_second ?? 0) >= need);
  const tooFew = valuesOf((bracket) => (bracket.unsustainable_rows_per_second ?? Number.POSITIVE_INFINITY) <= need);
  const enough = Math.min(...passed, ...sustaining.filter((value) => !failed.includes(value)));
  const short = Math.max(0, ...[...failed, ...tooFew].filter((value) => value < enough));
  return { short, enough: Number.isFinite(enough) ? enough : undefined, confirmed: passed.includes(enough) };
}

const reachOf = ({ brackets, parameter }: SizingSearch): number =>
  REACH * Math.max(...brackets.map((bracket) => valueIn(bracket, parameter)));

/** Undefined when the search is over. */
export function nextValue(given: SizingSearch): number | undefined {
  const search = trusted(given);
  const { short, enough, confirmed } = rangeOf(search);
  const curve = curveOf(search.brackets, search.parameter);
  const guess = curve && workersFor(curve, search.need);
  if (enough === undefined && (guess === undefined || guess > reachOf(search))) return undefined;
  const most = enough === undefined ? reachOf(search) : enough - (confirmed ? 1 : 0);
  if (most <= short) return undefined;
  if (guess !== undefined && search.tried.length < NEAR_TRIALS) return Math.min(most, Math.max(short + 1, guess));
  return enough === undefined ? most : Math.floor((short + 1 + most) / 2);
}

function whyNone(search: SizingSearch): string {
  const { parameter, need, brackets, tried } = search;
  const curve = curveOf(brackets, parameter);
  if (curve === undefined)
    return `too few values of ${parameter} gave a full bracket to fit a curve, and none of them sustained it`;
  const guess = workersFor(curve, need);
  if (guess === undefined)
    return `the curve flattens below it, at about ${Number(peakRate(curve).toPrecision(2)).toLocaleString("en-US")} rows/s. Something that the ${parameter} share is the limit`;
  if (tried.length > 0)
    return `it flattens below the need: none of the values up to ${reachOf(search)} that were tried sustained it`;
  return `the curve puts it at about ${guess}, which is too far beyond the values measured to try unasked. Add it to -p`;
}

export function sizingOf(given: SizingSearch): Omit<Sizing, "trials"> {
  const search = trusted(given);
  const { enough, confirmed } = rangeOf(search);
  const value = confirmed ? (enough ?? null) : null;
  return {
    parameter: search.parameter,
    value,
    need_rows_per_second: search.need,
    reason: value === null ? whyNone(search) : null,
  };
}
