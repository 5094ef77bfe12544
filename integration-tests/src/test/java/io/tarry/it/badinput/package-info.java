/** Faulty and hostile clients, against a broker whose heap is too small to believe what they declare. */
package io.tarry.it.badinput;
