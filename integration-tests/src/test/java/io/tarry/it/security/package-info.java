/** Stock clients at guarded listeners: those that get in, and those that do not. */
package io.tarry.it.security;
