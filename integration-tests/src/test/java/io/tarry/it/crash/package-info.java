/** What a broker acknowledged survives its stop or its {@code kill -9}, exactly once. */
package io.tarry.it.crash;
