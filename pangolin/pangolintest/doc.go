// Package pangolintest is a stand-in for Pangolin's Integration API.
//
// Where the real server loses data, accepts bad input or leaves a batch half
// applied, the stand-in does the same. A [Manner] chooses which version it
// behaves like. The package's contract tests also run against a live server,
// which keeps the two alike.
//
// A test gets an [Env] from [Start], or from [Each] to run in every manner and
// against a live server too. With the stand-in it can also read and change the
// [State], see every [Request], inject a [Fault], and ask after each write who
// would be admitted and where a request would go.
//
// These are not modelled: a second organisation, Newt's health reports, the
// five-second access cache, a visitor's country or network, and a shared
// policy's own settings. Replies have only the fields that matter for
// publishing. An empty string that was sent comes back as null, where Pangolin
// would keep it.
package pangolintest
