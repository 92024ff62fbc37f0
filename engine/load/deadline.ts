/** The answer, or a rejection with these words once the time is up. */
export function deadline<T>(limitMs: number, answer: Promise<T>, words = "it gave no answer in time"): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(words), limitMs);
    answer.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
