import { expect, test } from 'vitest';
import { withRustTests } from '../../src/core/scopes/rust-tests';
import { isTestFile, sortChange } from '../../src/core/scopes/test-files';

const words = (text: string) => text.trim().split(/\s+/);

test("each toolchain's tests, fixtures and snapshots count as tests, and its sources do not", () => {
  const tests = words(`
    src/a.test.ts src/a.spec.tsx src/__tests__/a.js src/__mocks__/fs.js src/__snapshots__/a.js.snap a.test-d.ts test.js
    cypress/support/commands.js src/setupTests.js src/test-utils.tsx packages/ui/e2e/login.ts __fixtures__/a.json
    test_a.py pkg/a_test.py conftest.py app/tests.py tests/data/a.csv pkg/testing/helpers.py
    a_test.go pkg/testdata/a.txt out.golden tests/cli.rs src/parser/tests.rs src/snapshots/a.snap
    src/test/java/A.java app/src/androidTest/A.kt lib/CartTest.kt CartIT.java src/testFixtures/Cart.java
    spec/a_spec.rb features/cart.feature features/step_definitions/cart.rb Shop.UnitTests/Cart.cs CartTests.cs
    Tests/Unit/Cart.php CartTest.php test.sh run-tests.sh scripts/check.sh a.bats t/a.t`);
  const sources = words(`
    src/a.ts src/latest.js src/contest.py src/attestation.go src/inspect.rs src/Contest.java src/verify.ts
    src/checkout.py src/features/cart.ts src/Testimonial.tsx README.md install.sh checkout.sh src/special.rb`);
  expect(tests.filter((path) => !isTestFile(path))).toEqual([]);
  expect(sources.filter(isTestFile)).toEqual([]);
});

test('what a command starts, and what configures it, goes with the tests', () => {
  const paths = words('package.json yarn.lock jest.config.js tools/run.js web/probe.py src/a.js');
  const taskFiles = { 'package.json': '{"scripts":{"test":"node tools/run.js"}}' };
  expect(sortChange(paths, 'npm test && cd web && pytest -q probe.py::one', taskFiles)).toEqual({
    tests: ['web/probe.py'],
    harness: words('package.json yarn.lock jest.config.js tools/run.js'),
    rest: ['src/a.js'],
  });
  expect(sortChange(paths, 'grep -q x src/a.js').rest).toContain('src/a.js');
});

test.each(['\n', '\r\n'])("Rust's test module is moved onto the old code, with the line end %j", (end) => {
  const lines = (text: string) => text.replaceAll('\n', end);
  const module = (body: string) => lines(`#[cfg(test)]\nmod tests {\n    #[test]\n    fn ${body}() {\n    }\n}\n`);
  const [old, now] = [lines('fn old() {\n}\n'), lines('fn new() {\n}\n')];
  expect(withRustTests(old + module('a'), now + module('b'))).toBe(`${old}\n${module('b')}`);
  expect(withRustTests(old + module('a'), now + module('a'))).toBe(old + module('a'));
  expect(withRustTests(old + module('a'), now)).toBe(`${old}\n`);
  const declared = lines('#[cfg(test)]\nmod tests;\n');
  expect(withRustTests(old, declared + now)).toBe(`${old}\n${declared}`);
  expect(withRustTests(undefined, now)).toBe('');
  // Code after the module, and a file that the base never compiles, cannot be taken apart.
  expect(withRustTests(old, module('b') + now)).toBeUndefined();
  expect(withRustTests(undefined, now + module('b'))).toBeUndefined();
});
