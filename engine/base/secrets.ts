const VALUE = String.raw`(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s;&|()"'\\])+`;
/** In capitals it is a variable anywhere, as after `docker run -e`, and so is a name such as api_key. */
const NAME = String.raw`(?:[A-Z_][A-Z\d_]*|[\w-]*(?:[Tt]oken|[Ss]ecret|[Pp]assw|[Aa]uth|_key|-key|Key)[\w-]*)`;
/** Any other name is one where a command begins, or after other variables. */
const OPENING = String.raw`(?:^|[;&|(]|\b(?:env|export)(?:\s+-\w+)*\s)\s*(?:\w+=${VALUE}\s+)*`;
const VARIABLE = RegExp(String.raw`((?<![\w.-])${NAME}=|(?<=${OPENING})[a-zA-Z_]\w*=)${VALUE}`, "g");
/** As in env "TOKEN=a b". */
const QUOTED_VARIABLE = RegExp(String.raw`(?<=\s(["']))(${NAME}=).*?(?=\1)`, "g");

/** A command's name is stored and posted, so it has neither the values of variables nor the logins in addresses. */
export function withoutSecrets(command: string): string {
  return command
    .replace(QUOTED_VARIABLE, "$2***")
    .replace(VARIABLE, "$1***")
    .replace(/(\w:\/\/)[^\s/]+@/g, "$1***@");
}
