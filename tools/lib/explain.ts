export async function explainRegressions(..._: unknown[]) {
  return [];
}
