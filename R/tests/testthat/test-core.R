test_that("a core that does not match is refused, with the remedy", {
    version <- coreInfo()$version
    expect_no_error(.requireMatch(version, .protocol))
    expect_no_error(.requireMatch("99.0.1.dev2", .protocol))
    expect_error(.requireMatch(version, .protocol + 1L), "installCore\\(")
    expect_error(.requireMatch("0.0.9", .protocol), "version 0.0.9")
})

test_that("the core's source comes with the package", {
    files <- c("pyproject.toml", "README.md", "monet_mudata/bridge/session.py")
    expect_true(all(file.exists(file.path(.bundledCore(), files))))
})

test_that("the core is required by its location, never by name alone", {
    folder <- file.path(withr::local_tempdir(), "my library #1")
    dir.create(folder)
    expect_match(.requirement(folder), "@ file:///.*/my%20library%20%231$")
})

test_that("a failed installation is an error, and is never used", {
    skip_on_os("windows")
    withr::local_envvar(R_USER_CACHE_DIR = withr::local_tempdir())
    expect_error(installCore(base = Sys.which("false")), "not run as a Python")
    failing <- fakePython("[ \"$1\" = -c ] && echo 3.11")
    expect_error(installCore(base = failing), "command failed")
    expect_false(file.exists(.completionMark()))
})

test_that("what is wrong with a Python is named", {
    skip_on_os("windows")
    expect_null(.whyUnusable(coreInfo()$python))
    expect_match(.whyUnusable(tempfile()), "does not exist")
    expect_match(.whyUnusable(fakePython("echo 3.9")), "3.9, .* needs 3.11")
    skip_if(.startsNewPythons())
    expect_match(.whyUnusable(fakePython("echo 3.12")), "reticulate .* cannot")
})
