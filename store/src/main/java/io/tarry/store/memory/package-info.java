/** Divides the heap among everything that clients can make grow. Uses nothing else of Tarry's. */
package io.tarry.store.memory;
