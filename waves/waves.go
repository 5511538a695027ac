// Package waves admits work under contracts, starts it when that is safe, and follows it until it lands.
package waves
