const VALUE = String.raw`(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s;&|()"'\\])+`;
/** In capitals it is a variable anywhere, as after `docker run -e`, and otherwise where a command begins. */
const VARIABLE = RegExp(
  String.raw`((?<![\w.-])[A-Z_][A-Z\d_]*=|(?:^|[;&|(]|\b(?:env|export)\s)\s*[a-zA-Z_]\w*=)${VALUE}`,
  "g",
);

/** A command's name is stored and posted, so it has neither the values of variables nor the logins in addresses. */
export function withoutSecrets(command: string): string {
  return command.replace(VARIABLE, "$1***").replace(/(\w:\/\/)[^\s/]+@/g, "$1***@");
}
