"""The stages between `loader.load` and a `Program`, in the order that the data passes through them.

documents    a file's bytes as cells of text
magics       IPython's syntax as Python
parsing      cells as syntax trees, cut into pieces where they do not parse
units        trees as the smallest parts that can be run or left out; `names` says what each reads and binds
modules      units as a history of each global name; `workspace` holds a file's modules, and the limits
definitions  the unit that counts as each step's answer
slicing      the units that an answer needs, as the statements of its plan
answers      each answer's state, signature and notes; `imported` lists the library functions that it uses
"""
