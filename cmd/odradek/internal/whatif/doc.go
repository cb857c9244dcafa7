// Package whatif puts a user's own settings through each class of fault in the
// simulator, and looks for the settings that prevent what is lost or repeated.
//
// A trial is a plan, written as text from the settings, a fault and a seed. Trials
// run on every core and share nothing, so the report does not depend on their number.
// A remedy is only named once the same trials have been run with it.
package whatif
