// Package pangolintest is a stand-in for Pangolin's Integration API.
//
// The stand-in is faithful rather than kind: where the real server loses data,
// accepts nonsense or leaves a batch half applied, so does this one. A [Manner]
// chooses which version's habits it has. The package's own tests are a contract
// that runs unchanged against a live server, which keeps the two alike.
//
// A test gets an [Env] from [Start], or from [Each] to run in every manner and
// against a live server too. With the stand-in it can also look at and change
// the [State], see every [Request], inject a [Fault], and ask after each write
// who would be admitted and where a request would go.
//
// Not modelled: a second organisation, Newt's reports, the five-second access
// cache, a visitor's country or network, and a shared policy's own settings.
// Replies have only the fields that bear on publishing, and an empty string
// that was sent comes back as null, where Pangolin would keep it.
package pangolintest
