<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="7" failures="1" errors="0" time="0.421">
  <testsuite name="undefined" errors="0" failures="1" skipped="1" timestamp="2027-01-02T11:09:40" time="0.202" tests="6">
    <testcase classname=" is empty" name=" is empty" time="0.002">
    </testcase>
    <testcase classname="total one item" name="total one item" time="0">
    </testcase>
    <testcase classname="total with tax two items" name="total with tax two items" time="0.002">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 4
Received: 3
    at Object.toBe (/shop/jest/cart.test.js:5:41)
    at Promise.finally.completed (/node_modules/jest-circus/build/jestAdapterInit.js:1834:28)
    at new Promise (&lt;anonymous&gt;)
    at callAsyncCircusFn (/node_modules/jest-circus/build/jestAdapterInit.js:1774:10)
    at _callCircusTest (/node_modules/jest-circus/build/jestAdapterInit.js:1167:40)
    at _runTestInContext (/node_modules/jest-circus/build/jestAdapterInit.js:1103:3)
    at runTestWithContext (/node_modules/jest-circus/build/jestAdapterInit.js:996:5)
    at _runTestsForDescribeBlockOnce (/node_modules/jest-circus/build/jestAdapterInit.js:1008:11)
    at _runTestsForDescribeBlock (/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at _runTestsForDescribeBlockOnce (/node_modules/jest-circus/build/jestAdapterInit.js:1003:11)
    at _runTestsForDescribeBlock (/node_modules/jest-circus/build/jestAdapterInit.js:824:5)
    at run (/node_modules/jest-circus/build/jestAdapterInit.js:789:3)
    at runAndTransformResultsToJestFormat (/node_modules/jest-circus/build/jestAdapterInit.js:2300:21)
    at jestAdapter (/node_modules/jest-circus/build/runner.js:111:19)
    at runTestInternal (/node_modules/jest-runner/build/index.js:247:16)
    at runTest (/node_modules/jest-runner/build/index.js:315:7)</failure>
    </testcase>
    <testcase classname="total with tax rounds (up)" name="total with tax rounds (up)" time="0">
    </testcase>
    <testcase classname="later skipped" name="later skipped" time="0">
      <skipped/>
    </testcase>
    <testcase classname="later runs" name="later runs" time="0.003">
    </testcase>
  </testsuite>
  <testsuite name="undefined" errors="0" failures="0" skipped="0" timestamp="2027-01-02T11:09:41" time="0.033" tests="1">
    <testcase classname=" is free" name=" is free" time="0.001">
    </testcase>
  </testsuite>
</testsuites>