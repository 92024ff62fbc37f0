// The type checker fails here when the shipped declarations and the source disagree.
import type * as declaredApi from "../bin/api.cjs";
import type * as declaredReports from "../bin/reports.js";
import type * as api from "../engine/mod.ts";
import type * as reports from "../reports/mod.ts";

/** Makes each optional field count too. */
type Whole<Type> = Type extends object ? { [Key in keyof Type]-?: Whole<Type[Key]> } : Type;
type Same<A, B> = [A, B] extends [B, A] ? true : false;
type Holds<Claims extends true[]> = Claims;

export type Agreement = Holds<
  [
    Same<typeof api, Omit<typeof declaredApi, "default" | "module.exports">>,
    Same<typeof reports, typeof declaredReports>,
    Same<Whole<reports.Report>, Whole<declaredReports.Report>>,
    Same<Whole<reports.Comparison>, Whole<declaredReports.Comparison>>,
  ]
>;
