def named(report):
    return {(finding.check, finding.feature) for finding in report.findings}
