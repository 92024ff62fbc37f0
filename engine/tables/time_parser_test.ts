import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { refusalOf } from "../../testing/checks.ts";
import { timeParser } from "./time_parser.ts";

const read = (texts, options) => texts.map((text) => timeParser(texts, { label: "f.csv", ...options })(text));
const AFTERNOON = Date.UTC(2024, 0, 31, 13, 5, 7);

test("one moment is read from each of its spellings", () => {
  const spellings = [
    "2024-01-31T13:05:07Z",
    "2024-01-31 14:05:07+01:00",
    "2024/01/31 07:35:07 -0530",
    "31.01.2024 13:05:07",
    "1/31/2024 1:05:07 PM",
    "Wed, 31 Jan 2024 13:05:07 GMT",
    "January 31st, 2024 13:05:07",
    "31/Jan/2024:13:05:07 +0000",
    "20240131T130507Z",
    AFTERNOON / 1000,
    AFTERNOON,
    String(AFTERNOON * 1000),
  ];
  for (const text of spellings) assert.equal(read([text]), [AFTERNOON], String(text));
  assert.equal(read(["1/31/2024 12:00 am", "1/31/2024 12:00 pm"]), [Date.UTC(2024, 0, 31), Date.UTC(2024, 0, 31, 12)]);
});

test("any ISO time is read as Date reads it", () => {
  const date = fc.date({ min: new Date(0), max: new Date(4e12), noInvalidDate: true });
  fc.assert(
    fc.property(date, (one) => read([one.toISOString()])[0] === one.getTime()),
    { seed: 1 },
  );
});

test("the order of a date is settled by the whole column, or asked about", async () => {
  assert.is(read(["02/03/2024", "13/03/2024"])[0], Date.UTC(2024, 2, 2));
  assert.is(read(["02/03/2024"], { dateOrder: "mdy" })[0], Date.UTC(2024, 1, 3));
  assert.match(await refusalOf(() => read(["02/03/2024"])), /two ways.*dmy \(2024-03-02\) or mdy \(2024-02-03\)/);
});

test("what is no time is refused", async () => {
  for (const text of ["2024-02-30", "2024-01-31 25:00", "soon"])
    assert.match(await refusalOf(() => read([text])), "is not a time");
  assert.match(await refusalOf(() => read([""])), "missing");
  assert.match(await refusalOf(() => read([45_306], { fieldName: "Date" })), "count of days");
});

test("a year of two digits lies between 1969 and 2068, as in POSIX", () => {
  assert.equal(read(["31.01.24", "31.01.69"]), [Date.UTC(2024, 0, 31), Date.UTC(1969, 0, 31)]);
});

test.run();
