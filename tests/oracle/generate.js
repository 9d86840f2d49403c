// Seeded queries for any schema: well-typed ones, and the same with a few tokens changed.
import * as gql from "graphql";

const STRINGS = [
  '""',
  '"Demo"',
  String.raw`"\"\\\/\b\f\n\r\t"`,
  String.raw`"\u00e9 \u{1F600} \uD83D\uDE00 é"`,
  '"""\n  a \\""" b\r\n"""',
];
const LITERALS = {
  Int: ["0", "3", "-0", "2147483647", "-2147483648"],
  Float: ["1", "0.5", "-1.5e3", "2E+2"],
  Boolean: ["true", "false"],
  ID: ["1", '"1"'],
  String: STRINGS,
};
const ODD_TOKENS = [
  ..."! $ & ( ) : = @ [ ] { | } ... .. on null true query fragment mutation type ? ' \"".split(" "),
  ..."2147483648 01 1. .5 1e 1x - 1.5 [] {} [null] [[1]] $v0 ...F0 __typename".split(" "),
  ...String.raw`"\x" "\u12" "\uD83D" "\uDE00" "\u{110000}" "\u{}" """ "text"`.split(" "),
  ...["@skip(if: true)", "@include", "@deprecated", "@unknown", "a:", "= null", "\u00a0", "\x07"],
];
const SEPARATORS = [" ", " ", " ", ",", "\n", "\r\n", "\t", "\uFEFF", " # é \"\r"];

export class Generator {
  constructor(schema, seed) {
    this.schema = schema;
    this.state = seed;
    this.composites = Object.values(schema.getTypeMap()).filter(gql.isCompositeType);
  }

  random() {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return this.state / 2 ** 32;
  }

  chance(probability) {
    return this.random() < probability;
  }

  index(items) {
    return Math.floor(this.random() * items.length);
  }

  pick(items) {
    return items[this.index(items)];
  }

  several(most, make) {
    return Array.from({ length: 1 + Math.floor(this.random() * most) }, make).join(" ");
  }

  variable(type, depth) {
    const declared = this.chance(0.2) ? gql.getNullableType(type) : type;
    const fallback = this.chance(0.5) ? `= ${this.value(declared, depth, true)}` : "";
    const name = `$v${this.variables.length}`;
    this.variables.push(`${name}: ${declared} ${fallback}`);
    return name;
  }

  value(type, depth, isConstant) {
    if (!isConstant && this.chance(0.2)) return this.variable(type, depth);
    if (!gql.isNonNullType(type) && this.chance(0.05)) return "null";
    const inner = gql.getNullableType(type);
    if (gql.isListType(inner)) {
      if (this.chance(0.2)) return this.value(inner.ofType, depth, true);
      return `[${this.several(2, () => this.value(inner.ofType, depth, isConstant))}]`;
    }
    if (gql.isEnumType(inner)) return this.pick(inner.getValues()).name;
    if (gql.isScalarType(inner)) return this.pick(LITERALS[inner.name] ?? STRINGS);
    return `{${this.pairs(Object.values(inner.getFields()), depth - 1, isConstant)}}`;
  }

  pairs(inputs, depth, isConstant) {
    const share = depth > 0 ? 1 / (inputs.length + 1) : 0;
    return inputs
      .filter((input) => gql.isRequiredArgument(input) || this.chance(share))
      .map((input) => `${input.name}: ${this.value(input.type, depth, isConstant)}`)
      .join(" ");
  }

  directive() {
    if (!this.chance(0.1)) return "";
    const { name, args } = this.pick([gql.GraphQLSkipDirective, gql.GraphQLIncludeDirective]);
    return `@${name}(${this.pairs(args, 1)})`;
  }

  field(parent, depth) {
    const fields = Object.values(parent.getFields?.() ?? {}).concat(gql.TypeNameMetaFieldDef);
    if (parent === this.schema.getQueryType()) {
      fields.push(gql.SchemaMetaFieldDef, gql.TypeMetaFieldDef);
    }
    const wantsLeaf = depth <= 0 || this.chance(0.4);
    const fitting = fields.filter((f) => gql.isLeafType(gql.getNamedType(f.type)) === wantsLeaf);
    const field = this.pick(fitting.length > 0 ? fitting : fields);
    const type = gql.getNamedType(field.type);
    const alias = this.chance(0.15) ? this.pick(["a:", "b:", "on:"]) : "";
    const pairs = this.pairs(field.args, 3);
    const below = gql.isLeafType(type) ? "" : this.selections(type, depth - 1);
    return `${alias} ${field.name} ${pairs && `(${pairs})`} ${this.directive()} ${below}`;
  }

  fragment(parent, depth) {
    const fits = (type) => gql.doTypesOverlap(this.schema, type, parent) || type === parent;
    const type = this.pick(this.composites.filter(fits));
    const body = this.selections(type, depth - 1);
    if (this.chance(0.5)) {
      const condition = type === parent && this.chance(0.5) ? "" : `on ${type}`;
      return `... ${condition} ${this.directive()} ${body}`;
    }
    const name = `F${this.fragments.length}`;
    this.fragments.push(`fragment ${name} on ${type} ${body}`);
    return `...${name} ${this.directive()}`;
  }

  selections(parent, depth) {
    const one = () =>
      depth > 0 && this.chance(0.25) ? this.fragment(parent, depth) : this.field(parent, depth);
    return `{ ${this.several(3, one)} }`;
  }

  document() {
    this.variables = [];
    this.fragments = [];
    const body = this.selections(this.schema.getQueryType(), this.pick([1, 2, 3, 4]));
    const variables = this.variables.length > 0 ? `(${this.variables.join(" ")})` : "";
    const head = variables || this.chance(0.5) ? this.pick(["query", "query Q"]) : "";
    const other = this.chance(0.05) ? `query ${this.pick(["Q", "R"])} { __typename }` : "";
    return [head, variables, body, ...this.fragments, other].join(" ");
  }

  // Swapping like for like keeps the syntax, and so reaches the rules of validation.
  mutate(tokens) {
    const at = this.index(tokens);
    const alike = (pattern, others) => {
      const places = [...tokens.keys()].filter((i) => pattern.test(tokens[i]));
      if (places.length === 0) return;
      tokens[this.pick(places)] = this.pick(others ?? places.map((i) => tokens[i]));
    };
    this.pick([
      () => alike(/^[a-z_]/),
      () => alike(/^[A-Z]/),
      () => alike(/^[A-Z]/, Object.keys(this.schema.getTypeMap())),
      () => alike(/^F\d/),
      () => alike(/^v\d/),
      () => alike(/^!$/, [""]),
      () => alike(/^(["\d-]|true|false|null)/, Object.values(LITERALS).flat()),
      () => alike(/^(["\d-]|true|false|null)/, ODD_TOKENS),
      () => tokens.splice(at, 0, ...tokens.slice(at, at + this.pick([1, 3, 6]))),
      () => tokens.splice(at, this.pick([1, 3])),
      () => tokens.splice(at, 0, this.pick(ODD_TOKENS)),
    ])();
  }

  query() {
    const text = this.document();
    const lexer = new gql.Lexer(new gql.Source(text));
    const tokens = [];
    while (lexer.advance().kind !== gql.TokenKind.EOF) {
      tokens.push(text.slice(lexer.token.start, lexer.token.end));
    }
    for (let count = this.pick([0, 1, 1, 2]); count > 0; count--) this.mutate(tokens);
    return tokens.map((token) => token + this.pick(SEPARATORS)).join("");
  }
}
