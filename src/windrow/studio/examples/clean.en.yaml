# These records are invented. Click the steps in turn to see what each one changes.
windrow: 1
steps:
  - rows:
      - {customer: "  Greenfield Farms ", contact: "Ann Lee / Sales", amount: "Amount: 12,000", signed: 2024/3/5}
      - {customer: Farsail Freight, contact: "Bo Chen / Finance", amount: "Amount: 8,600", signed: 2024-03-18}
      - {customer: Greenfield Farms, contact: "Ann Lee / Sales", amount: "Amount: 12000", signed: 2024-03-05}
      - {customer: " Brightwater Foods", contact: "Cy Park / Buying", amount: "Amount: 30,000", signed: 2024.4.2}
      - {customer: Pinewave Paper, contact: "Di Wu / Sales", amount: "Amount: 950", signed: 2024/4/20}
  - trim: customer
  - split: {column: contact, by: " / ", into: [person, department]}
  - strip_label: amount
  - convert: {column: amount, to: integer}
  - convert: {column: signed, to: date}
  - dedupe: [customer, signed]
  - write_file: customers.xlsx
