/** Divides the heap among everything that clients can cause to grow. It depends on no other package of Tarry. */
package io.tarry.store.memory;
