<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="2" failures="2" skipped="2" tests="9" time="0.047" timestamp="2027-01-02T11:09:39.435810+00:00"><testcase classname="" name="test_broken" time="0.000"><error message="collection failure">ImportError while importing test module '/shop/pytest/test_broken.py'.
Hint: make sure your test modules/packages have valid Python names.
Traceback:
/lib/python3.12/importlib/__init__.py:90: in import_module
    return _bootstrap._gcd_import(name[level:], package, level)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
test_broken.py:1: in &lt;module&gt;
    import missing
E   ModuleNotFoundError: No module named 'missing'</error></testcase><testcase classname="test_cart" name="test_empty" time="0.000" /><testcase classname="test_cart" name="test_total[one item]" time="0.000" /><testcase classname="test_cart" name="test_total[two - items]" time="0.000"><failure message="AssertionError: got 3 - want 4&#10;assert 'two - items' == 'one item'&#10;  &#10;  - one item&#10;  + two - items">label = 'two - items'

    @pytest.mark.parametrize("label", ["one item", "two - items"])
    def test_total(label):
&gt;       assert label == "one item", "got 3 - want 4"
E       AssertionError: got 3 - want 4
E       assert 'two - items' == 'one item'
E         
E         - one item
E         + two - items

test_cart.py:8: AssertionError</failure></testcase><testcase classname="test_cart.TestRound" name="test_up" time="0.000" /><testcase classname="test_cart.TestRound" name="test_down" time="0.000"><failure message="assert 1 == 2">self = &lt;test_cart.TestRound object at 0x7f3240c4e1e0&gt;

    def test_down(self):
&gt;       assert 1 == 2
E       assert 1 == 2

test_cart.py:15: AssertionError</failure></testcase><testcase classname="test_cart" name="test_saved" time="0.000"><error message="failed on setup with &quot;RuntimeError: no database&quot;">@pytest.fixture
    def database():
&gt;       raise RuntimeError("no database")
E       RuntimeError: no database

test_cart.py:19: RuntimeError</error></testcase><testcase classname="test_cart" name="test_later" time="0.000"><skipped type="pytest.skip" message="unconditional skip">/shop/pytest/test_cart.py:24: unconditional skip</skipped></testcase><testcase classname="test_cart" name="test_known" time="0.000"><skipped type="pytest.xfail" message="" /></testcase></testsuite></testsuites>