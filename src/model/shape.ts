// Checks that JSON which davit has stored still has the shape of its type.
import { isJsonObject, type Json } from './json.js';

export type Check = (value: Json | undefined) => boolean;

export const text: Check = (value) => typeof value === 'string';
export const boolean: Check = (value) => typeof value === 'boolean';
export const whole: Check = (value) => Number.isSafeInteger(value) && Number(value) >= 0;

export function oneOf(...choices: string[]): Check {
  return (value) => choices.some((choice) => choice === value);
}

export function optional(check: Check): Check {
  return (value) => value === undefined || check(value);
}

export function listOf(check: Check): Check {
  return (value) => Array.isArray(value) && value.every(check);
}

export function mappingOf(check: Check): Check {
  return (value) => isJsonObject(value) && Object.values(value).every(check);
}

export function fields(checks: Record<string, Check>): Check {
  return (value) => isJsonObject(value) && Object.entries(checks).every(([name, check]) => check(value[name]));
}
