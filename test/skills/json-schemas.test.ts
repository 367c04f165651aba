import { expect, test } from 'vitest';
import * as z from 'zod';
import { otherForms } from '../../src/core/documents/fields';
import { settingsSchema } from '../../src/core/settings/schema';
import { skillSchema } from '../../src/core/skills/schema';
import { FORMATIONS } from '../../src/core/skills/skill';

const REGENERATE = 'To write the schemas again, run: npx vitest run test/skills/json-schemas.test.ts --update';

/** Also takes the short forms that the reader takes, so that an editor does not mark them as errors. */
function jsonSchemaOf(validator: z.ZodType) {
  const schema = z.toJSONSchema(validator, {
    target: 'draft-7',
    io: 'input',
    override({ zodSchema, jsonSchema }) {
      const form = otherForms.get(zodSchema);
      const allow = (...types: string[]) => Object.assign(jsonSchema, { type: types });
      if (form && 'prose' in form) allow('string', 'number', 'array', 'object');
      else if (form) allow('object', form.shorthand === 'enabled' ? 'boolean' : 'string', 'null');
      else if (zodSchema instanceof z.ZodArray) allow('array', 'string', 'null');
      else if (zodSchema instanceof z.ZodObject) allow('object', 'null');
    },
  });
  return `${JSON.stringify(schema, undefined, 2)}\n`;
}

const validators = [
  ...FORMATIONS.map((name) => [name, skillSchema(name)] as const),
  ['config', settingsSchema()] as const,
];

test.each(validators)('media/schemas/%s.json is what the validator gives', async (name, validator) => {
  await expect(jsonSchemaOf(validator), REGENERATE).toMatchFileSnapshot(`../../media/schemas/${name}.json`, REGENERATE);
});

test.each(validators)('every key of %s has a description', (_, validator) => {
  const undescribed: string[] = [];
  JSON.parse(jsonSchemaOf(validator), (key, value) => {
    if (key === 'properties') undescribed.push(...Object.keys(value).filter((name) => !value[name].description));
    return value;
  });
  expect(undescribed).toEqual([]);
});
