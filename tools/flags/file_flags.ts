// How to read a table that could be read two ways.
import { oneOf, wholeNumber } from "../../engine/base/quantity.ts";
import { DATE_ORDERS } from "../../engine/tables/time_parser.ts";
import { option } from "../cli/arguments.ts";

export const tableFlags = {
  decimal: option("The file's decimal mark, where it could be either", ".|,", oneOf(".", ",")),
  dateOrder: option("The order of its dates, where they could be read two ways", "dmy|mdy|ymd", oneOf(...DATE_ORDERS)),
  headerRow: option("The row that names its columns, from 1, not counting empty ones", "N", wholeNumber(1)),
};
