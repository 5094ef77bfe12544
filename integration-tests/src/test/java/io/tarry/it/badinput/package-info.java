/** Faulty and hostile clients, against a broker whose heap is too small to allocate the sizes that they declare. */
package io.tarry.it.badinput;
