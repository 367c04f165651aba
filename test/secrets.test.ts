import { expect, test } from 'vitest';
import { findSecrets } from '../src/core/find-secrets';

const KEY = 'abcdefgh12345678';

test.each([
  ['after an empty variable', `EMPTY=\nAPI_KEY=${KEY}\n`, [KEY]],
  ['after an empty secret, with CRLF', `OLD_KEY= \r\n\r\nAPI_KEY=${KEY}\r\n`, [KEY]],
  ['after a byte order mark', `\uFEFFAPI_KEY=${KEY}`, [KEY]],
  ['that is exported, quoted and commented', `  export API_KEY = "${KEY}" # live`, [KEY]],
  ['that holds a quote', `DB_PASSWORD="it's${KEY}"`, [`it's${KEY}`]],
  ['after a colon', `API_KEY: ${KEY}`, [KEY]],
  ['that holds a #', `DB_PASSWORD=ab#${KEY}`, [`ab#${KEY}`]],
  ['that some programs end at a #', `DB_PASSWORD=${KEY}#a`, [`${KEY}#a`, KEY]],
  ['in a URL with a #', `DATABASE_URL=postgres://me:a#${KEY}@db/app`, [`a#${KEY}`]],
  ['whose name is set again', `API_KEY=${KEY}\nAPI_KEY=test`, [KEY]],
  ['that other words follow', `API_KEY=${KEY} from Ann`, [KEY]],
  ['that begins a value of several lines', `SIGNING_KEY="${KEY}\nmore"`, [KEY]],
  ['that holds an escape', `SIGNING_KEY="ab\\n${KEY}"`, [`ab\\n${KEY}`]],
  ['after a quote that was left open', `NOTE="a\nAPI_KEY=${KEY}\nOTHER=b"`, [KEY]],
])('a .env file gives up a key %s', (_, text, secrets) => {
  expect(findSecrets({}, [text])).toEqual(secrets);
});

test.each([`# API_KEY=${KEY}`, 'API_KEY=\nDATABASE_HOST=localhost', 'API_KEY= # ask-the-team-for-it'])(
  '%j holds no secret',
  (text) => expect(findSecrets({}, [text])).toEqual([]),
);
