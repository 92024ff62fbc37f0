// Whether an HTTP reply shows that its work was done, for an address and for a module's `fetch` alike.

/** A longer body is read to its end, but not looked into. */
export const MOST_BODY_BYTES = 4 * 2 ** 20;
const NOT_MODIFIED = 304;
const ERRORS = Buffer.from('"errors"');

/** GraphQL lists its errors, and a bulk API flags them, in a reply whose status says that all is well. */
function reportsErrors(body: Buffer): boolean {
  if (!body.includes(ERRORS)) return false;
  try {
    const { errors } = JSON.parse(body.toString());
    return errors === true || (Array.isArray(errors) && errors.length > 0);
  } catch {
    return false;
  }
}

/** Why the reply is a failed row, if it is one. */
export function faultOf(status: number, body: Buffer): string | undefined {
  if (status >= 400) return `status ${status}`;
  if (status >= 300 && status !== NOT_MODIFIED) return `redirect ${status}`;
  return reportsErrors(body) ? "errors in the reply" : undefined;
}
