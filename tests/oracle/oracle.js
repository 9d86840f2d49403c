// Usage: node oracle.js URL COUNT SEED
// Compares a GraphQL server with the reference implementation, and prints a report as JSON.
import * as gql from "graphql";
import { Generator } from "./generate.js";
import { objections } from "./judge.js";

const [url, count, seed] = process.argv.slice(2);

async function post(request) {
  const response = await fetch(url, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(request),
  });
  const answer = await response.json();
  if (!("data" in answer || "errors" in answer)) {
    throw new Error(`not a GraphQL response: ${JSON.stringify({ request, answer })}`);
  }
  return answer;
}

// A valid query can still be refused for its variables. An operation is chosen after validation
// and before they are read, so asking for one that is not there shows the verdict alone.
async function complaint(query) {
  const { errors } = await post({ query, operationName: "Absent" });
  return errors[0].message;
}

const introspection = await post({
  query: gql.getIntrospectionQuery({
    specifiedByUrl: true,
    directiveIsRepeatable: true,
    schemaDescription: true,
    inputValueDeprecation: true,
  }),
});
const schema = gql.buildClientSchema(introspection.data);
const schemaErrors = [...(introspection.errors ?? []), ...gql.validateSchema(schema)];
const report = {
  schemaErrors: schemaErrors.map((error) => error.message),
  executed: 0,
  malformed: 0,
  invalid: 0,
  disagreements: [],
};
const complaintIfValid = await complaint("{ __typename }");
const generator = new Generator(schema, Number(seed));

for (let i = 0; i < Number(count); i++) {
  const query = generator.query();
  const [theirs] = objections(schema, query);
  const [ours, answer] = await Promise.all([complaint(query), post({ query })]);
  const isRefused = !("data" in answer) && answer.errors.length > 0;

  if (theirs ? ours === complaintIfValid || !isRefused : ours !== complaintIfValid) {
    report.disagreements.push({ query, theirs, ours });
  }
  if (theirs) report[theirs.startsWith("Syntax Error") ? "malformed" : "invalid"]++;
  else if (!isRefused) report.executed++;
}
console.log(JSON.stringify(report));
