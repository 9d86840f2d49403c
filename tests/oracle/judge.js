import * as gql from "graphql";

// Why the reference implementation refuses a query; empty if it does not.
export function objections(schema, query) {
  let document;
  try {
    document = gql.parse(query);
  } catch (error) {
    if (error instanceof gql.GraphQLError) return [error.message];
    throw error;
  }
  const messages = gql.validate(schema, document).map((error) => error.message);
  // Version 16 leaves this rule of the specification until it executes the operation.
  const lacksRoot = ({ operation }) => operation && !schema.getRootType(operation);
  return document.definitions.some(lacksRoot) ? [...messages, "No root type."] : messages;
}
