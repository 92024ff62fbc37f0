// A job's expressions: JavaScript's own syntax, less whatever assigns, loops or declares.
import { type AnyNode, parseExpressionAt } from "acorn";
import { InputError, messageOf } from "../base/errors.ts";
import { isLongInteger } from "../tables/numbers.ts";
import { type FieldType, fieldOf, localOf, type Schema } from "./schema.ts";

const MAX_EXPRESSION_LENGTH = 4000;
const MAX_DEPTH = 200;

export interface Expression {
  /** As it was written. */
  text: string;
  /** JavaScript over `functions` and the `localOf` each field that it reads. */
  code: string;
  type: FieldType;
  /** The fields that it reads, and the user's functions that it calls. */
  reads: string[];
  calls: string[];
}

type Translation = Pick<Expression, "code" | "type">;

const GLOBALS = ["Math", "Number", "String", "Boolean", "JSON", "Date", "NaN", "Infinity", "undefined"];
const CONVERSIONS: Record<string, FieldType> = { Number: "number", String: "string", Boolean: "boolean" };
const CHANGING_METHODS = ["sort", "reverse", "pop", "shift", "push", "unshift", "splice", "fill", "copyWithin"];
const COMPARISONS = ["==", "!=", "===", "!==", "<", "<=", ">", ">="];

function parse(text: string): AnyNode {
  if (text.length > MAX_EXPRESSION_LENGTH) {
    throw new InputError(`an expression may have ${MAX_EXPRESSION_LENGTH} characters. Move this one to a function.`);
  }
  try {
    const tree = parseExpressionAt(text, 0, { ecmaVersion: 2022, preserveParens: true });
    const rest = text.slice(tree.end).trim();
    if (rest === "") return tree;
    throw new Error(`unexpected "${rest.slice(0, 20)}"`);
  } catch (thrown) {
    const remedy = 'Write it as in JavaScript, with && and ||, and row["a name"] for a name with spaces.';
    throw new InputError(`cannot read the expression "${text.slice(0, 200)}": ${messageOf(thrown)}. ${remedy}`);
  }
}

function binaryType(operator: string, left: FieldType, right: FieldType, text: string): FieldType {
  const types = [left, right];
  if (operator === "+") return types.includes("string") ? "string" : types.includes("any") ? "any" : "number";
  if (operator === "in" || operator === "instanceof") return "boolean";
  const compares = COMPARISONS.includes(operator);
  if (types.includes("string") && (!compares || types.includes("number"))) {
    throw new InputError(`"${text}" uses text as a number. Declare the field as a number, or wrap it in Number().`);
  }
  if (compares && types.includes("string") && types.includes("boolean"))
    throw new InputError(
      `"${text}" compares text with true or false, which it never equals. Leave the quotes out, or declare the field as a string.`,
    );
  return compares ? "boolean" : "number";
}

/**
 * Checks an expression against the fields that it may read. With no schema, any name but a global's is a field.
 * With `inlined`, the code is the expression's own text again, with those fields replaced by their expressions.
 */
export function parseExpression(text: string, schema?: Schema, inlined?: Record<string, string>): Expression {
  const reads = new Set<string>();
  const calls = new Set<string>();
  const declared = (name: string): boolean => schema?.fields.some((field) => field.name === name) ?? false;
  const builtIn = (name: string): boolean => GLOBALS.includes(name) && !declared(name);
  const either = (a: Translation, b: Translation): FieldType => (a.type === b.type ? a.type : "any");

  function field(name: string, written: string): Translation {
    reads.add(name);
    if (inlined && Object.hasOwn(inlined, name)) return { code: `(${inlined[name]})`, type: "any" };
    if (inlined) return { code: written, type: "any" };
    return { code: localOf(name), type: schema ? fieldOf(schema, name).type : "any" };
  }

  function translate(node: AnyNode, depth: number): Translation {
    if (depth > MAX_DEPTH) throw new InputError(`the expression is nested over ${MAX_DEPTH} deep. Use a function.`);
    const source = text.slice(node.start, node.end);
    // The text around a node's children stays as written, so precedence and literals need no printer.
    const around = (...children: (AnyNode | null)[]): [string, ...Translation[]] => {
      let code = "";
      let at = node.start;
      const parts = children.flatMap((child) => {
        if (child === null) return [];
        const part = translate(child, depth + 1);
        code += text.slice(at, child.start) + part.code;
        at = child.end;
        return [part];
      });
      return [code + text.slice(at, node.end), ...parts];
    };
    switch (node.type) {
      case "Identifier":
        return builtIn(node.name) ? { code: node.name, type: "any" } : field(node.name, source);
      case "Literal": {
        const type = typeof node.value;
        if (type === "bigint") break;
        return { code: source, type: type === "number" || type === "string" || type === "boolean" ? type : "any" };
      }
      case "TemplateLiteral":
        return { code: around(...node.expressions)[0], type: "string" };
      case "ArrayExpression":
        return { code: around(...node.elements)[0], type: "any" };
      case "ParenthesizedExpression":
      case "ChainExpression": {
        const [code, { type }] = around(node.expression);
        return { code, type };
      }
      case "UnaryExpression": {
        if (node.operator === "delete" || node.operator === "void") break;
        const type = node.operator === "!" ? "boolean" : node.operator === "typeof" ? "string" : "number";
        return { code: around(node.argument)[0], type };
      }
      case "BinaryExpression": {
        const longId = [node.left, node.right].map(({ start, end }) => text.slice(start, end)).find(isLongInteger);
        if (longId !== undefined && /^[=!]=/.test(node.operator))
          throw new InputError(`${longId} is too long for a number, and would match its neighbours. Put it in quotes.`);
        const [code, left, right] = around(node.left, node.right);
        return { code, type: binaryType(node.operator, left.type, right.type, source) };
      }
      case "LogicalExpression": {
        const [code, left, right] = around(node.left, node.right);
        return { code, type: either(left, right) };
      }
      case "ConditionalExpression": {
        const [code, , yes, no] = around(node.test, node.consequent, node.alternate);
        return { code, type: either(yes, no) };
      }
      case "MemberExpression": {
        const { object, property, computed } = node;
        if (object.type === "Identifier" && object.name === "row") {
          const name = property.type === "Literal" ? property.value : undefined;
          if (typeof name === "string" && declared(name)) return field(name, source);
        }
        if (object.type === "Identifier" && object.name === "row" && !declared("row")) {
          if (property.type === "Literal") return field(String(property.value), source);
          if (property.type === "Identifier" && !computed) return field(property.name, source);
          break;
        }
        const [code] = around(object, computed ? property : null);
        // Other fields and operators hold the same list, so a method that changes one is given a copy.
        const method = property.type === "Identifier" && !computed && text[node.end] === "(" ? property.name : "";
        const copies = CHANGING_METHODS.includes(method) && object.type !== "CallExpression" && !inlined;
        return { code: copies ? `${code.slice(0, -method.length)}slice().${method}` : code, type: "any" };
      }
      case "CallExpression": {
        const { callee } = node;
        if (callee.type !== "Identifier") {
          const isMath = source.startsWith("Math.") && builtIn("Math") && callee.type === "MemberExpression";
          const direct = isMath && callee.object.type === "Identifier";
          return { code: around(callee, ...node.arguments)[0], type: direct ? "number" : "any" };
        }
        const [code] = around(...node.arguments);
        if (Object.hasOwn(CONVERSIONS, callee.name)) return { code, type: CONVERSIONS[callee.name] };
        calls.add(callee.name);
        return { code: inlined ? code : `functions.${code}`, type: "any" };
      }
    }
    const remedy = node.type === "AssignmentExpression" ? "Compare with ==." : "Move it to a function of your own.";
    throw new InputError(`an expression cannot hold "${source}". ${remedy}`);
  }

  const { code, type } = translate(parse(text), 0);
  return { text, code: `(${code})`, type, reads: [...reads], calls: [...calls] };
}

/** The field that an expression is, if it is nothing else. */
export function bareField({ reads, code }: Pick<Expression, "reads" | "code">): string | undefined {
  return reads.find((name) => code === `(${localOf(name)})`);
}
