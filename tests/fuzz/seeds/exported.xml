<Site Name="s" BuildName="b" BuildStamp="20260105-0400-CI"><Build><Commands>
<Custom timeStart="1767585600000" duration="2000">
<NamedMeasurement type="numeric/double" name="cpu_seconds"><Value>1.5</Value></NamedMeasurement>
<?buildtrend {"kind": "other", "result": null, "outputs": [{"name": "a", "size": 0}]}?></Custom>
<?buildtrend-command {"kind": "ctest", "files": [{"kind": "stdout", "bytes": "aGk="}]}?></Commands>
<?buildtrend-section {"key": "Build/Link", "title": "Link", "depth": 1, "seconds": 31.5}?>
<?buildtrend-header {"kind": 5, "key": "a.h", "seconds": 1, "self_seconds": 0.5, "count": 2}?>
</Build><?buildtrend {"branch": "main", "host": "{}", "failed": true, "subprojects": ["x"]}?></Site>
