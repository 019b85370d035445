<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="7" failures="2" errors="0" time="0.013422559">
    <testsuite name="broken.test.js" timestamp="2027-01-02T11:09:43.491Z" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="broken.test.js" name="broken.test.js" time="0">
            <failure message="Cannot find module &apos;./missing.js&apos; imported from /shop/vitest/broken.test.js" type="Error">
Error: Cannot find module &apos;./missing.js&apos; imported from /shop/vitest/broken.test.js
 ❯ broken.test.js:1:1

⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
Serialized Error: { code: &apos;ERR_MODULE_NOT_FOUND&apos; }
            </failure>
        </testcase>
    </testsuite>
    <testsuite name="cart.test.js" timestamp="2027-01-02T11:09:43.493Z" tests="5" failures="1" errors="0" skipped="1" time="0.011770345">
        <testcase classname="cart.test.js" name="is empty" time="0.004452401">
            <system-out>
noise

            </system-out>
        </testcase>
        <testcase classname="cart.test.js" name="total &gt; one item" time="0.001965342">
        </testcase>
        <testcase classname="cart.test.js" name="total &gt; with tax &gt; two items" time="0.004094977">
            <failure message="expected 3 to be 4 // Object.is equality" type="AssertionError">
AssertionError: expected 3 to be 4 // Object.is equality

- Expected
+ Received

- 4
+ 3

 ❯ cart.test.js:6:41
            </failure>
        </testcase>
        <testcase classname="cart.test.js" name="total &gt; with tax &gt; rounds (up)" time="0.000136604">
        </testcase>
        <testcase classname="cart.test.js" name="skipped" time="0">
            <skipped/>
        </testcase>
    </testsuite>
    <testsuite name="price.test.js" timestamp="2027-01-02T11:09:43.495Z" tests="1" failures="0" errors="0" skipped="0" time="0.001652214">
        <testcase classname="price.test.js" name="is free" time="0.000842286">
        </testcase>
    </testsuite>
</testsuites>
