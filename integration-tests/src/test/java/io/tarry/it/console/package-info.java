/** The console, clicked through in Chromium. */
package io.tarry.it.console;
