import { badRequest } from './refusals.js';

const REQUIREMENT = /^(!?)([\w./-]+)\s*(?:(==?|!=)\s*([\w.-]*)|\s(in|notin)\s*\(([^)]*)\))?$/;

function labelTest(requirement) {
  const match = REQUIREMENT.exec(requirement.trim());
  if (!match) throw badRequest(`unable to parse requirement: ${requirement}`);
  const [, not, key, comparison, value, setOperator, set] = match;
  if (!comparison && !setOperator) return ({ metadata }) => (metadata.labels?.[key] === undefined) === (not === '!');
  const values = comparison ? [value] : set.split(',').map((item) => item.trim());
  const wanted = comparison !== '!=' && setOperator !== 'notin';
  return ({ metadata }) => values.includes(metadata.labels?.[key]) === wanted;
}

function fieldTest(requirement) {
  const [field, operator, value] = requirement.split(/(!=|==?)/);
  const path = field.split('.');
  return (object) => (`${path.reduce((at, key) => at?.[key], object) ?? ''}` === value) === (operator !== '!=');
}

/** Whether an object is among those that a list or a watch asks for. */
export function selectorOf({ labelSelector, fieldSelector }) {
  const tests = [
    ...(labelSelector ? labelSelector.split(/,(?![^(]*\))/).map(labelTest) : []),
    ...(fieldSelector ? fieldSelector.split(',').map(fieldTest) : []),
  ];
  return (object) => tests.every((test) => test(object));
}
